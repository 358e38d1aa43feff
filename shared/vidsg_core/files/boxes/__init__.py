"""Files of the user's own boxes: vidsg's JSON or JSON Lines, COCO, or MOT."""
