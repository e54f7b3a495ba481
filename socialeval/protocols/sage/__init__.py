"""SAGE (Zhang et al., 2026): a simulated help-seeker whose own emotion is the score."""
