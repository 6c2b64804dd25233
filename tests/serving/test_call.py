import weakref
from concurrent.futures import Future

from headsmith.core.serving.call import Call


def test_a_call_that_has_ended_holds_none_of_its_work():
    call, work, cancelled = Call(), Future(), []
    work.add_done_callback(lambda done: cancelled.append(done.cancelled()))
    call.on_end(work.cancel)
    held = weakref.ref(work)
    del work
    assert held() is not None
    call.end()
    assert (cancelled, held()) == ([True], None)
