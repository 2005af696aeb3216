"""`export`: recorded games as a table of decisions or as arrays, and agents as ONNX files."""
