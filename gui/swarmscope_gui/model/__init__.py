"""What the window shows and edits, and the threads that serve it. Nothing here imports Qt."""
