"""Checks for a load balancer or a monitor."""
