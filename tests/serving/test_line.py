from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.serving.line import MAX_CALLERS, PRESENT_SECONDS, REMEMBERED_SECONDS, Line
from headsmith.core.serving.replicas import LONGEST_BACKOFF_SECONDS


@given(st.lists(st.sampled_from("abcdef")))
def test_turns_are_in_the_order_of_the_first_refusal(refusals):
    line = Line()
    for caller in refusals:
        line.join(caller, 0)
    order = [*dict.fromkeys(refusals), "newcomer"]
    assert [line.count_ahead(caller, LONGEST_BACKOFF_SECONDS) for caller in order] == list(range(len(order)))


def test_an_absent_caller_holds_up_no_one_but_keeps_its_turn():
    line = Line()
    line.join("absent", 0)
    line.join("later", PRESENT_SECONDS)
    assert line.count_ahead("later", PRESENT_SECONDS) == line.count_ahead("absent", PRESENT_SECONDS) == 0
    line.join("absent", PRESENT_SECONDS)
    assert line.count_ahead("later", PRESENT_SECONDS) == 1


def test_a_turn_ends_with_admission_or_a_long_absence():
    line = Line()
    for caller in ("admitted", "gone"):
        line.join(caller, 0)
    line.leave("admitted")
    assert line.count_ahead("gone", 0) == 0
    line.join("later", REMEMBERED_SECONDS)
    assert line.count_ahead("gone", REMEMBERED_SECONDS) == 1


def test_the_line_is_bounded():
    line = Line()
    for caller in range(2 * MAX_CALLERS):
        line.join(str(caller), 0)
    assert line.count_ahead("newcomer", 0) == MAX_CALLERS
