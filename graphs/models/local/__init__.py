"""The embedded model: fetched once, then served by llama.cpp in a child process."""
