/* The functions that are defined in the model language, and so are inlined and vectorised. */
#include "compiler/library/functions.h"

#define PUBLIC(title, ...) .name = (title), .arguments = {__VA_ARGS__}
#define INTERNAL(title, ...) PUBLIC(title, __VA_ARGS__), .internal = true

const FormulaFunction formula_functions[] = {
    {PUBLIC("Tanh", "a"), .formula = "e = Expm1(If(a < 0, 2 * a, -2 * a)); If(a < 0, e, -e) / (2 + e)",
     .summary = "Hyperbolic tangent."},
    {PUBLIC("Ceil", "a"), .formula = "-Floor(-a)",
     .summary = "The least whole number that is not below `a`."},
    {PUBLIC("Frac", "a"), .formula = "a - Floor(a)", .summary = "`a - Floor(a)`, so `Frac(-0.1)` is 0.9."},
    {PUBLIC("Mod", "a", "b"), .formula = "a - b * Floor(a / b)",
     .summary = "The remainder of `a / b`, with the sign of `b`."},
    {PUBLIC("Sign", "a"), .formula = "(a > 0) - (a < 0)", .summary = "-1, 0 or 1."},
    {PUBLIC("Theta", "a"), .formula = "a >= 0", .summary = "1 if `a >= 0`, else 0."},
    {PUBLIC("Delta", "a"), .formula = "a == 0", .summary = "1 if `a == 0`, else 0."},
    /* As a Logistic, it keeps Log(Phi(a)), 1 - Phi(a) and Bernoulli(Phi(a)) accurate in both tails. */
    {PUBLIC("Phi", "a"),
     .formula = "t = Min(Abs(a), 1e10); scaled = ScaledTail(t); near = 1 - scaled * Exp(-t^2 / 2);"
                "inverse = 1 / (near * scaled); odds = Log(near^2 * inverse) + a^2 / 2;"
                "Logistic(WithSlope(If(a < 0, -odds, odds), a, inverse * (1 / Sqrt(2 * Pi)) + (Abs(a) - t)))",
     .summary = "The standard normal distribution function."},
    {PUBLIC("Mean", "array"), .formula = "Sum(array) / Count(array)", .summary = "The mean of all elements."},
    {PUBLIC("Sd", "array"), .formula = "Sqrt(Sum((array - Mean(array))^2) / (Count(array) - 1))",
     .summary = "The standard deviation of all n elements, with the divisor n - 1."},
    {PUBLIC("Softmax", "vector"), .formula = "Exp(vector - LogSumExp(vector))",
     .summary = "`Exp(vector)`, scaled to sum to 1."},

    {INTERNAL("Count", "array"), .formula = "Sum(1 + 0 * array)"},

    /* Log-gamma terms of a moderate shape or count cancel to an error of about 1e-10 at most. */
    {INTERNAL("Moderate", "a"), .formula = "Usually(a < 1e5)"},

    /* k Log(m) - m - LGamma(k + 1) and the binomial's log mass of k against j, by Stirling's series, for
     * counts that are not moderate (Loader 2000). Near r = 1, the log of the ratio must not become a
     * difference of logs. */
    {INTERNAL("LargePoisson", "k", "m"),
     .formula =
         "r = m / k; d = r - 1; k * (Log(If(r < 0.5, r, 1 + d)) - d) - Log(2 * Pi * k) / 2 - 1 / (12 * k)"},
    {INTERNAL("LargeBinomial", "k", "j", "logit"),
     .formula = "n = k + j; LargePoisson(k, n * Logistic(logit)) + LargePoisson(j, n * Logistic(-logit))"
                " + Log(2 * Pi * n) / 2 + 1 / (12 * n)"},
    {INTERNAL("LogChoose", "n", "k"),
     .formula = "less = Min(k, n - k); LogRising(n - less + 1, less) - LGamma(less + 1)"},

    /* Log-gamma terms in vector lanes, for arguments that may differ from row to row. Their errors are
     * absolute. With y = a + 8, LGamma(a) = (a - 1/2) Log(y) - y + Log(2 Pi) / 2 + Stirling(a) -
     * Log(Shifts(a)), where Stirling is the series' remainder at y and Shifts is the product of a / y to (a +
     * 7) / y. */
    {INTERNAL("Stirling", "a"), .formula = "w = 1 / (a + 8); v = w^2;"
                                           "series = 1/12 + v * (-1/360 + v * (1/1260 + v * (-1/1680 + v * "
                                           "(1/1188 + v * (-691/360360 + v * (1/156))))));"
                                           "slope = -1/12 + v * (1/120 + v * (-1/252 + v * (1/240 + v * "
                                           "(-1/132 + v * (691/32760 + v * (-1/12))))));"
                                           "WithSlope(w * series, a, v * slope)"},
    {INTERNAL("Shifts", "a"), .formula = "w = 1 / (a + 8); v = w^2; u = a * w;"
                                         "u * (1 - 4 * w) * ((u + 7 * v) * (u + 12 * v) * (u + 15 * v))"},
    {INTERNAL("QuickLGamma", "a"),
     .formula = "(a - 0.5) * Log(a + 8) - a + Stirling(a) - Log(Shifts(a)) + (Log(2 * Pi) / 2 - 8)"},
    {INTERNAL("QuickLogRising", "a", "k"),
     .formula = "n = a + k; (a - 0.5) * Log1p(k / (a + 8)) + k * (Log(n + 8) - 1)"
                " + (Stirling(n) - Stirling(a)) + Log(Shifts(a) / Shifts(n))"},
    {INTERNAL("QuickLBeta", "a", "b"),
     .formula = "n = a + b; Stirling(a) + Stirling(b) - Stirling(n) + (Log(2 * Pi) / 2 - 8)"
                " - (a - 0.5) * Log1p(b / (a + 8)) - (b - 0.5) * Log1p(a / (b + 8))"
                " + Log(Shifts(n) / Shifts(a) / (Shifts(b) * Sqrt(n + 8)))"},

    /* The log density of the log of a gamma variable with rate 1. */
    {INTERNAL("LogExpGamma", "shape", "u"),
     .formula = "t = u - Log(shape); If(Moderate(shape), shape * u - Exp(u) - LGamma(shape),"
                " shape * (t - Expm1(t)) + Log(shape / (2 * Pi)) / 2 - 1 / (12 * shape))"},

    /* Log(p), given q = 1 - p; Log(1 - Exp(a)); and Log(1 - Exp(-Exp(a))). */
    {INTERNAL("LogShare", "p", "q"), .formula = "If(p < 0.5, Log(p), Log1p(-q))"},
    {INTERNAL("Log1mExp", "a"), .formula = "LogShare(-Expm1(a), Exp(a))"},
    {INTERNAL("LogHazardCdf", "a"), .formula = "If(a < -40, a, Log1mExp(-Exp(Min(a, 7))))"},

    /* Phi(-t) Exp(t^2 / 2) for t >= 0: a least-squares fit whose relative error is under 5e-16. */
    {INTERNAL("ScaledTail", "t"),
     .formula = "top = 0.5 + t * (0.801194446490037 + t * (0.6328060070380694 + t * (0.31741980810824405 + t "
                "* (0.11048935174443954 + t * (0.027589776923584646 + t * (0.004946000178611149 + t * "
                "(0.0006166195055564149 + t * (4.8965750963844545e-05 + t * 1.9215150924387413e-06))))))));"
                "bottom = 1 + t * (2.4002734537828982 + t * (2.680753144555979 + t * (1.8395959549387388 + t "
                "* (0.8617677187188476 + t * (0.28910803779262245 + t * (0.07069331779423553 + t * "
                "(0.012520522829551517 + t * (0.0015504524113797002 + t * (0.00012273893585450758 + t * "
                "4.8165240608371515e-06))))))))); top / bottom"},

    /* One Log serves both sides: (1 - w) - far restores what rounding took from w. */
    {INTERNAL("LogPhi", "z"),
     .formula = "t = Min(Abs(z), 1e10); scaled = ScaledTail(t); bell = Exp(-t^2 / 2); far = scaled * bell;"
                "w = If(z < 0, scaled, 1 - far); slope = If(z < 0, 1, bell) / (Sqrt(2 * Pi) * w) + If(z < 0, "
                "-z - t, 0);"
                "WithSlope(Log(w) + If(z < 0, -z^2 / 2, (1 - w) - far), z, slope)"},

    /* Of standard distributions that are symmetric about 0. The offset keeps a slope at z = 0. */
    {INTERNAL("LogCauchyCdf", "z"), .formula = "LogShare(Atan2(1, -z) / Pi, Atan2(1, z) / Pi)"},
    {INTERNAL("LogLaplaceCdf", "z"), .formula = "If(z < 0, z - Log(2), Log1p(-Exp(-z) / 2))"},
    {INTERNAL("LogStudentCdf", "df", "z"),
     .formula = "far = LogBetaCdf(df / 2, 0.5, Log(df) - 2 * Log(If(z < 0, -z, z) + 1e-30)) - Log(2);"
                "If(z < 0, far, Log1p(-Exp(far)))"},

    /* An n by n matrix with ones above the diagonal. */
    {INTERNAL("Above", "n"), .formula = "row = Columns(Indices(n)) @ Fill(1, 1, n); row < Transpose(row)"},
    {INTERNAL("IsFactor", "m"), .formula = "Sum(Above(Rows(m)) * Abs(m)) == 0 and Diag(m) > 0"},
    /* Cholesky gives NaN for a matrix that is not symmetric too. */
    {INTERNAL("IsCovariance", "m"), .formula = "Diag(Cholesky(m)) > 0"},

    /* The log of the integral of det(R)^(eta - 1) over n by n correlation matrices (Lewandowski, Kurowicka
     * and Joe 2009, equation 16, shortened by the duplication formula). */
    {INTERNAL("LogLkjVolume", "n", "eta"),
     .formula = "j = Indices(n - 1); Sum(j * LBeta(0.5, eta + (j - 1) / 2))"},

    /* The Wishart log density of m m' with unit scale, less the part that does not involve df or the trace.
     */
    {INTERNAL("LogBartlett", "df", "m"),
     .formula = "n = Rows(m); j = Indices(n) - 1; u = 2 * Log(Diag(m)) - Log(2);"
                "Sum(LogExpGamma((df - j) / 2, u) + j * u / 2) - Sum(Transpose(Above(n)) * m^2) / 2"
                " - n * (n - 1) / 4 * Log(Pi)"},
};

const size_t formula_function_count = sizeof formula_functions / sizeof *formula_functions;
