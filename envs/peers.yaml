# The R packages that the benchmarks run. Users and the tests need none of them.
name: itemix-peers
channels: [conda-forge]
dependencies:
  - r-base>=4.4
  - r-flexmix
  - r-mclust
  - r-lavaan
  - r-jsonlite
