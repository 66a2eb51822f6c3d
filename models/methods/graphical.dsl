# Four variables whose precision matrix is zero off a cycle, the smallest graph that is not decomposable.
#   mcmc-evidence models/methods/graphical.dsl --data models/methods/graphical.json --graphical g-wishart
data y, cycle
report observations = y                    # from a table: Columns(a, b, c, d)
report graph = cycle                       # for g-wishart
report df = 4                              # for wishart and g-wishart
report lambda = 1                          # for lasso and horseshoe
