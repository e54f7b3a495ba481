"""Model connections, and batches of episodes: planning them, steering them and counting their cost."""
