"""Text files that users give: their encoding, and Praat's TextGrids."""
