"""The loop that sends a request, answers its calls, and sends the next."""
