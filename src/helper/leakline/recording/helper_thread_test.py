from leakline.recording.helper_thread import HelperThread


def test_the_thread_has_had_the_gil_once_it_has_begun():
    thread = HelperThread(tick=lambda: None, rest=lambda: 60)
    thread.start()
    try:
        thread.wait_until_begun()
        assert thread.ident is not None
    finally:
        thread.stop()
