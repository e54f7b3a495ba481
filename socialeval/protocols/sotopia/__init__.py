"""SOTOPIA (Zhou et al., 2024): two characters with private goals, rated on seven scales."""
