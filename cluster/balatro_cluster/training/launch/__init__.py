"""From a command's arguments to its runs: the plan, the site, the submission and the interruption."""
