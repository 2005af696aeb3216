"""What any command needs: output paths, processes, tensor files, safe text and plugins."""
