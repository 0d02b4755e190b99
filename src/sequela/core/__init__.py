"""What every layer needs: errors, array types, compilation and storage."""
