"""Small tools that know nothing of datasets: text files, seeds, the terminal, child processes."""
