import threading
from contextvars import ContextVar

from headsmith.core.background import start


def test_work_runs_on_another_thread_in_the_callers_context():
    deadline = ContextVar("deadline")
    deadline.set(5)
    thread, seen = start(lambda extra: (threading.current_thread(), deadline.get() + extra), 1).result()
    assert thread is not threading.current_thread() and seen == 6
