"""Labels, their scores and estimates, exports and plots."""
