"""From detections to events: grouping, zones, clips and outputs."""
