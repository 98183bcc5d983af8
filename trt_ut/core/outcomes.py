"""What can become of a case."""

PASS = "pass"
MISMATCH = "mismatch"
BUILD_ERROR = "build-error"
RUN_ERROR = "run-error"
CRASH = "crash"
TIMEOUT = "timeout"
DECLINED = "declined"
BLOCKED = "blocked"
SKIPPED = "skipped"
INVALID = "invalid"

FAILURES = (MISMATCH, BUILD_ERROR, RUN_ERROR, CRASH, TIMEOUT)
JUDGED = (PASS, *FAILURES)
UNJUDGED = (DECLINED, BLOCKED, SKIPPED, INVALID)
ALL = (*JUDGED, *UNJUDGED)

MAX_INVALID_SHARE = 0.05
