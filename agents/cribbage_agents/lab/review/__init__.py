"""`review`: what each decision in recorded games cost."""
