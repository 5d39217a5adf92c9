// Python 3.12 and later: callbacks for sys.monitoring that run no Python code and need no frame.
#pragma once
#include "events.h"

typedef enum { ON_START, ON_JUMP, ON_LINE, ON_RETURN, ON_UNWIND } MonitoredEvent;

/// A new reference. `disable` is `sys.monitoring.DISABLE`.
PyObject *monitoring_callback(MonitoredEvent event, PyObject *disable);
