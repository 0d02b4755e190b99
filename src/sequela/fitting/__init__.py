"""The learners, one file or folder for each method, and the kernels that they share."""
