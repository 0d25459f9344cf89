"""Generated footage, and the timing of dctbg beside its peers."""
