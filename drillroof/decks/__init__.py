"""Load, check, draw and mark drills."""

# A step that scores less counts as a miss.
MISSED_BELOW = 0.5
