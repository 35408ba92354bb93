"""What is said to the user: progress, and text that is safe to show."""
