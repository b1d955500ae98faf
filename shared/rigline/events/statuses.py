"""The statuses that a session can have. See docs/sessions.md."""

COMPLETE = "complete"
"""The only status that analyses count."""

FAILED = "failed"
"""What a complete session becomes if it cannot be measured."""

REASONS = {
    "running": "still running",
    "aborted": "stopped before its end",
    "cut_off": "its record stops in the middle",
    "gap": "events are missing",
    "empty": "it holds no events",
    "duplicate": "the same data as another session, under another header",
    "restarted": "started again the same day",
    "excluded": "excluded",
    "unassigned": "no animal is named",
    "unread": "its events could not be read",
    FAILED: "it could not be measured",
}
"""Each status that does not count, with its meaning in words."""

STATUSES = (COMPLETE, *REASONS)
