"""Whether a worker is still there."""

# How often a worker's page is asked to show that it is open.
PULSE_SECONDS = 3
