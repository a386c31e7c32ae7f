"""Schedules: jobs that start by the clock."""
