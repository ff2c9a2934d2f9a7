web: HOST=0.0.0.0 footnote run
