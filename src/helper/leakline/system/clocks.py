import time

# Processor time measures our cost even when the machine is busy, or the program takes turns with us.
thread_time = getattr(time, "thread_time", time.monotonic)
