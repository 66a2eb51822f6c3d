# Neal's ring, written as an energy: minus the log density, up to a constant.
# The names u to z need no declaration in a model without data.
x^2/2 + y^2/2 + z^2/2 + (x+y+z)^2 + 10000/(1 + x^2 + y^2 + z^2)
report radius = Sqrt(x^2 + y^2 + z^2)
