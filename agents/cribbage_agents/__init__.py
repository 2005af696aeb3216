"""Everything that plays, learns or measures."""
