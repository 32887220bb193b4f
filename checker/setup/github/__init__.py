"""What `init --github` adds: the workflows, the code owners, and what a runner needs."""
