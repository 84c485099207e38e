"""What `serve` is made of: the web server and the processes beside it."""
