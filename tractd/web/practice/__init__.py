"""Practice on the page: one browser's session, the verdict on each try as it is heard, and its requests."""
