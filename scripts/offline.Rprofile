# R CMD check and remotes would ask CRAN for its index, which no check here needs.
options(repos = character())
