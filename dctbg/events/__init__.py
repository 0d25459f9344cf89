"""From detections to events: grouping, zones, clips, outputs and whole archives."""
