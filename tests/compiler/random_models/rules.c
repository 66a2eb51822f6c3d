#include "tests/compiler/random_models/rules.h"

#define ANY(...) ((const char *const[]){__VA_ARGS__, NULL})

const DataRule data_rules[] = {
    {"x", -1.5, 1.5, 0.01, .shared = true},
    {"flag", 0, 1, 1, .shared = true},
    {"dose", 0, 3, 1, .shared = true},
    {"year", 1990, 2020, 1, .shared = true},
    {"g", 1, 0, 1, .shared = true},
    {"trials", 12, 15, 1, .shared = true},
    {"X", -1, 1, 0.01, .columns = COLUMNS_K, .shared = true},
    {"y", -3, 3, 0.01, .shared = false},
    {"Y", -3, 3, 0.01, .columns = COLUMNS_THREE},
    {"time", 0.2, 4, 0.01, .shared = false},
    {"share", 0.02, 0.98, 0.01, .shared = false},
    {"hit", 0, 1, 1, .shared = false},
    {"count", 0, 12, 1, .shared = false},
    {"counts", 0, 4, 1, .columns = COLUMNS_THREE},
    {"label", 1, 3, 1, .shared = false},
    {"y_gaps", -3, 3, 0.01, .has_missing = true},
    {"time_gaps", 0.2, 4, 0.01, .has_missing = true},
    {"hit_gaps", 0, 1, 1, .has_missing = true},
    {"count_gaps", 0, 12, 1, .has_missing = true},
};

// clang-format off
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long productions take several lines
const Rule rules[] = {
    /* Expressions. Each keeps to a modest size, so that finite differences stay accurate. */
    {"c", RULE_TEXT, ANY("0", "1", "2", "0.5", "0.3", "(-1)", "(-0.7)", "1.25"), NULL},
    {"k", RULE_TEXT, ANY("1", "2", "0.5", "1.5", "3", "0.8"), NULL},
    {"third", RULE_TEXT, ANY("1", "2", "3"), NULL},
    {"real", RULE_TEXT,
     ANY("<c>", "<a>", "<a>", "<a>", "<s>", "<x>$", "<flag>$", "<v>[<g>$]", "<v>[<g>$]", "<b>[K]", "<b>[1]",
         "(<X>$ @ <b>)", "<a> * <x>$", "<t>[<third>]", "<B>[<g>$, <third>]"),
     ANY("(<real> + <real>)", "(<real> + <real>)", "(<real> - <real>)", "(<real> * <real>)", "(-<real>)",
         "(<real> / <positive>)", "Log(<positive>)", "Logit(<unit>)", "Sin(<real>)", "Cos(<real>)",
         "Tanh(<real>)", "Atan(<real>)", "Erf(<real>)", "Atan2(<real>, <positive>)", "Log1p(<positive>)",
         "Expm1(<unit>)", "LGamma(<positive>)", "Digamma(<positive>)", "LBeta(<positive>, <positive>)",
         "((<real>)^2 / 4)", "(<unit>)^3", "Abs(<a> + 0.123)", "Floor(<a> + <x>$)", "Min(<real>, <a> + 0.07)",
         "Max(<real>, <a> - 0.03)", "LogSumExp(<real>, <real>)", "If(<test>, <real>, <real>)",
         "((<test>) * <real>)", "If(<a1> > 0, Sqrt(<a1>), <real>)", "(Theta(<a1>) * Log(<a1>) / 4)",
         "(<flag1>$ * Log(<flag1>$ * <positive>))", "<F>(<real>, <real>)", "<m>$", "<m>$", "<d>", "<h>$",
         "Mean(<v>)", "Sum(<b>)", "(<t> @ <t> / 3)", "LogSumExp(<v>)", "Max(<v>)", "Min(<t>)", "Prod(<t>)",
         "Sd(<t>)", "CumSum(<v>)[<g>$]", "Concat(<a>, <v>)[<g>$ + <flag>$]", "Sum(<t>[2:3])",
         "Mean(<B>[:, <third>])", "LogDet(<S>)", "Solve(<S>, <t>)[<third>]", "(<L> @ <t>)[<third>]",
         "Transpose(<L>)[1, <third>]", "<cuts>[1 + <flag>$]", "<t>[<label>$]", "<linear>",
         "<v>[J + 1 - <g>$]", "<t>[1 + Mod(<g>$, 3)]", "<v>[Vector(1, J, 1)[<label>$]]", "(<B>[<g>$] @ <t>)",
         "(<x1>$ - Sum(<x1>) / (N + 1))", "(<m1>$ - Mean(<m1>))", "Max(<m>)", "Sd(<h>)", "Softmax(<m>)$",
         "(CumSum(<m>)$ / N)", "Log(Prod(1 + Tanh(<m>) / N))", "(Sum(<B>) / J)", "Min(<B>)", "LogSumExp(<B>)",
         "(Transpose(<B>) @ <v> / J)[<third>]", "Sum(Solve(<S>, Transpose(<B>))) / J", "Sum(<C>[2, :, <third>])",
         "<C>[1 + <flag>$, 1, <third>]", "LogDet(<G>) / K", "Sum(<v>[2:J])", "LogCdf(<real>, <real_law>) / 9",
         "Sqrt(<dose>$ * <positive>)", "(<dose>$^<positive> / 9)", "Frac(<a> + 0.5123)", "Sign(<a>)")},
    {"positive", RULE_TEXT,
     ANY("<k>", "<s>", "<s>", "Exp(<a> / 2)", "<sv>[<g>$]", "(<dose>$ + 0.5)"),
     ANY("Exp(<real> / 4)", "Exp(Sin(<real>))", "(Softplus(<real>) + 0.2)", "Sqrt(<positive>)",
         "(<positive> + <positive>)", "(<positive> * <positive>)", "(1 / <positive>)", "(<positive>)^<unit>",
         "(0.5 + (<real>)^2 / 4)", "If(<test>, <positive>, <positive>)", "Cosh(<unit>)", "(<w> + 0.2)^<dose>$",
         "Diag(<S>)[<third>]")},
    {"unit", RULE_TEXT,
     ANY("0.3", "<w>", "<w>", "Logistic(<a>)", "<p>[<third>]"),
     ANY("Logistic(<real> / 2)", "(1 / (1 + Exp(-Sin(<real>))))", "Phi(Cos(<real>))", "(1 - <unit>)",
         "(<unit> * <unit>)", "Exp(-0.1 - <unit>)", "Softmax(<t>)[<label>$]")},
    {"test", RULE_TEXT,
     ANY("<a> > 0.1", "<x>$ < 0", "<flag>$ == 1", "<dose>$ != 2", "<a> <= <x>$"),
     ANY("(<test>) and (<test>)", "(<test>) or (<test>)", "not (<test>)")},
    {"term", RULE_TEXT,
     ANY("<a>", "<a> * <x>$", "<x>$ * <a> / 2", "<v>[<g>$]", "<v>[<g>$] * <x>$", "<X>$ @ <b>", "<x>$",
         "<b>[1] * <flag>$ * <x>$", "<B>[<g>$, <third>] * (<x>$ - 1)", "<s> * <v>[<g>$]", "<d> * <dose>$",
         "<a> * <year>$ / 1000", "<v>[<g>$] / <s>", "<a> * <a> * <x>$", "<b>[K] * <X>$ @ <b>", "Exp(<a>) * <flag>$",
         "<t>[<label>$]", "If(<flag>$, <a>, <v>[<g>$])", "<m>$"),
     NULL},
    {"linear", RULE_TEXT,
     ANY("(<term>)", "(<term> + <term>)", "(<a> + <term> - <term>)", "(<term> + <term> + <term> + <term>)"), NULL},
    {"eta", RULE_TEXT, ANY("<linear>"), ANY("<real>", "<linear>")},

    /* Distributions, by support. */
    {"spread", RULE_TEXT, ANY("sd=<positive>", "var=<positive>", "prec=<positive>", "Exp(<real> / 4)"), NULL},
    {"real_law", RULE_TEXT,
     ANY("Normal(<c>, <k>)", "Normal(0, sd=<s>)", "Normal(<a>, sd=<s>)"),
     ANY("Normal(<real>, <spread>)", "Normal(<real>, <spread>)", "Cauchy(<real>, <positive>)",
         "StudentT(<positive>, <real>, <positive>)", "Laplace(<real> + 0.0123, <positive>)",
         "Gumbel(<unit>, 1 + <positive>)", "SkewNormal(<real>, <positive>, <real>)",
         "ExpGamma(<positive>, <positive>)", "ExpGamma2(<positive>, <positive>)")},
    {"positive_law", RULE_TEXT,
     ANY("HalfNormal(<k>)", "HalfCauchy(<k>)", "Exponential(<k>)", "Gamma(<k>, <k>)", "LogNormal(0, <k>)"),
     ANY("LogNormal(<real>, <spread>)", "HalfNormal(<positive>)", "HalfCauchy(<positive>)",
         "Exponential(<positive>)", "Gamma(<positive>, <positive>)", "InvGamma(<positive>, <positive>)",
         "ChiSquared(<positive>)", "Weibull(0.5 + <unit>, <positive>)", "Weibull(<w> + 1, Exp(<eta> / 4))")},
    {"hit_law", RULE_TEXT,
     ANY("Bernoulli(<unit>)", "Bernoulli(logit=<eta>)", "Bernoulli(Logistic(<eta>))", "Bernoulli(Phi(<eta>))"), NULL},
    {"count_law", RULE_TEXT,
     ANY("Poisson(<positive>)", "Poisson(log=<eta> / 4)", "Poisson(Exp(<eta> / 4))", "Geometric(<unit>)",
         "NegBinomial(<positive>, <positive>)", "NegBinomial(Exp(<eta> / 4), <s>)", "Binomial(12, <unit>)",
         "Binomial(<trials>$, logit=<eta>)", "BetaBinomial(<trials>$, <positive>, <positive>)"), NULL},
    {"matrix_spread", RULE_TEXT, ANY("<S>", "chol=<L>", "prec=<S>"), NULL},

    /* Parameters: real, positive and unit scalars; vectors of J, K and 3; matrices. */
    {"a", RULE_DECLARATION,
     ANY("<name> ~ Normal(<c>, <k>)", "param <name>", "<name> ~ Uniform(-2, 2)", "param <name> in (-Inf, 1)"),
     ANY("<name> ~ <real_law>", "<name> ~ <real_law>", "<name> ~ <real_law> in (-1, 2)", "<name> ~ VonMises(<c>, <positive>)",
         "param <name> in (<a1>, <a1> + <s>)", "<name> ~ Uniform(-<s>, 1)",
         "<name> ~ Normal(0, 4) in (-<s>, <s>)", "logprior -<name>^2 / 9\n<name> ~ Normal(<real>, <spread>)",
         "if N > 9 { <name> ~ <real_law> } else { <name> ~ <real_law> }")},
    {"s", RULE_DECLARATION,
     ANY("<name> ~ HalfNormal(<k>)", "<name> ~ Gamma(2, <k>)", "param <name> in (0, Inf)"),
     ANY("<name> ~ <positive_law>", "<name> ~ <positive_law>", "<name> ~ <real_law> in (0, Inf)",
         "<name> ~ <positive_law> in (0.3, 3)", "<name> ~ Pareto(<unit>, <positive>)")},
    {"w", RULE_DECLARATION,
     ANY("<name> ~ Uniform(0, 1)", "<name> ~ Beta(<k>, <k>)", "param <name> in (0, 1)"),
     ANY("<name> ~ Beta(<positive>, <positive>)", "param <name> in (0, 1 - <w> / 2)")},
    {"v", RULE_DECLARATION,
     ANY("<name>[1:J] ~ Normal(0, 1)", "param <name>[J]"),
     ANY("<new1> ~ <real_law1>; <new2> ~ <real_law1>; <new3> ~ <real_law1>; <new1>a ~ <real_law1>; <new2>a ~ <real_law1>\n"
         "<new3>a ~ <real_law1>; <name>[1:J] ~ Normal(<new1> + <new2>a, sd=<s>)",
         "<name>[1:J] ~ <real_law1> || for j in 1:J { <name>[j] ~ <real_law1> }",
         "<name>[1:J] ~ Normal(<a1>, sd=<s1>) || for j in 1:J { <name>[j] ~ Normal(<a1>, sd=<s1>) }",
         "<name> ~ Normal(<v1>, sd=<sv1>) || for j in 1:J { <name>[j] ~ Normal(<v1>[j], sd=<sv1>[j]) }",
         "<name>[1] ~ <real_law>\nfor j in 2:J { <name>[j] ~ Normal(<unit> * <name>[j-1], <spread>) }",
         "<name> ~ MultiNormal(Fill(<a>, J), Diag(<sv>) + <s>)", "param <name>[J] ordered\n<name> ~ Normal(0, 4)",
         "<name>[J] ~ Normal(0, 1)\nfor j in 2:J { <name>[J+1-j] ~ Normal(<name>[J+2-j], sd=<s>) }",
         "for j in 1:J { <name>[j] ~ Normal(Sum(<name>[1:j-1]) / J, <spread>) }",
         "for j in 1:J { if Mod(j, 2) == 0 { <name>[j] ~ <real_law> } else { <name>[j] ~ <positive_law> } }",
         "<new1>[1:J-1] ~ Normal(0, sd=<s>)\n<name> = Concat(<new1>, -Sum(<new1>))", "<name> = <a> + <s> * <v>",
         "<new1>[1:J-1] ~ <real_law>\n<name>[1] = 0; <name>[2:J] = <new1>", "<name> ~ Normal(<v>, sd=<s>) in (-<sv>, Inf)")},
    {"sv", RULE_DECLARATION, ANY("<name>[1:J] ~ <positive_law>", "param <name>[J] in (0.5, Inf)"), NULL},
    {"b", RULE_DECLARATION, ANY("<name>[1:K] ~ Normal(0, 4)", "param <name>[K]"), ANY("<name>[1:K] ~ <real_law>", "<name> ~ MultiNormal(<b>, <G>)",
         "<name> ~ MultiNormal(Fill(0, K), prec=<G>)", "<name> = Solve(<G>, <b>)", "<name> = Cholesky(<G>) @ <b>")},
    {"G", RULE_DECLARATION,
     ANY("<name> ~ LKJ(K, 2)", "<name> = Transpose(<X1>) @ <X1> / (N + 1) + <s> * Identity(K)",
         "for j in 1:K { for l in 1:K { <name>[j, l] = (0.9 * <w>)^Abs(j - l) } }"), NULL},
    {"C", RULE_DECLARATION,
     ANY("param <name>[2, J, 3]", "for l in 1:2 { <name>[l] ~ Normal(<B>, sd=<s>) }",
         "<name>[1] = <B1>; <name>[2] = <B1> * <B>"), NULL},
    {"t", RULE_DECLARATION,
     ANY("<name>[1:3] ~ Normal(Vector(0, 1, -1), 1)", "param <name>[3] ordered"),
     ANY("<name> ~ MultiNormal(<t>, <matrix_spread>)", "<name> ~ MultiStudentT(<positive>, <t>, <matrix_spread>)",
         "<name> = Vector(<a>, <real>, <s> + 3)", "<name> = <t> * <a> + <p>")},
    {"cuts", RULE_DECLARATION, ANY("param <name>[2] ordered", "param <name>[2] ordered\n<name> ~ Normal(0, 9)"), NULL},
    {"p", RULE_DECLARATION,
     ANY("<name> ~ Dirichlet(Vector(1, 2, 0.5))", "param <name>[3] simplex"),
     ANY("<name> ~ Dirichlet(<positive> * <p>)", "<name> = Softmax(<t>)")},
    {"A", RULE_DECLARATION, ANY("for j in 1:3 { <name>[j] ~ Dirichlet(Vector(1, 2, 3)) }"), NULL},
    {"L", RULE_DECLARATION,
     ANY("<name> ~ LKJCholesky(3, <k>)"),
     ANY("<name> ~ LKJCholesky(3, <positive>)", "<name> = Diag(Vector(<s>, 1, <positive>)) @ <L>", "<name> = Cholesky(<S>)")},
    {"S", RULE_DECLARATION,
     ANY("<name> ~ LKJ(3, <k>)", "<name> ~ Wishart(5, Identity(3))"),
     ANY("<name> ~ InvWishart(3 + <positive>, <S>)", "<name> ~ Wishart(3 + <positive>, <S>)",
         "<name> = <L1> @ Transpose(<L1>)",
         "for j in 1:3 { for l in 1:3 { <name>[j, l] = <s> * Exp(-(j - l)^2 / <s>) + If(j == l, 0.5, 0) } }")},
    {"B", RULE_DECLARATION,
     ANY("param <name>[J, 3]", "<name>[1:J, 1:3] ~ Normal(0, 1)"),
     ANY("for j in 1:J { <name>[j] ~ MultiNormal(<t>, <matrix_spread>) }",
         "for j in 1:J { for l in 1:3 { <name>[j, l] ~ Normal(<t>[l], sd=<sv>[j]) } }",
         "<name> = Columns(1, <v>, <sv>)", "<name> = <B> @ Transpose(<L>)")},

    /* Definitions: a scalar, a function, a value per row and a recurrence. */
    {"d", RULE_DECLARATION, ANY("<name> = <real>", "report <name> = <real>"), NULL},
    {"F", RULE_DECLARATION, ANY("fn <name>(one, two) = one * Sin(two) + <real>", "fn <name>(one, two) = If(one > 0.0123, two, one)"), NULL},
    {"m", RULE_DECLARATION,
     ANY("<name>$ = <x>$ + <real>", "<name>$ = <x>$ * <linear>",
         "for i in 1:N { if <flag1>$ == 1 { <name>$ = <real1> } else { <name>$ = <real2> } }"
         " || <name> = If(<flag1>$ == 1, <real1>, <real2>)"), NULL},
    {"h", RULE_DECLARATION,
     ANY("<name>[1] = <!real>\nfor i in 2:N { <name>[i] = <unit> * <name>[i-1] + <real> / 4 }",
         "<name>[1] = <a>\nfor i in 2:N { <name>[i] = Tanh(<name>[i-1] * <w>) + <x>[i-1] * <real> }",
         "for i in 1:N { if i < 3 { <name>[i] = <real> } else { <name>[i] = (<name>[i-1] - <w> * <name>[i-2]) / 2 + <real> } }",
         "<name>[1] = <a>; <new1>[1] = 0\nfor i in 2:N { <new1>[i] = Sin(<name>[i-1]) + <real>; <name>[i] = <new1>[i] * <w> - <new1>[i-1] / 3 }",
         "<name>[1] = <a1> * <x1>[1] / N\nfor i in 2:N { <name>[i] = <name>[i-1] + <a1> * <x1>[i] / N } || <name> = CumSum(<a1> * <x1> / N)",
         "<name>[1] ~ Normal(0, 1)\nfor i in 2:N { <name>[i] ~ Normal(<a> + <w> * <name>[i-1], sd=<s>) }",
         "<name>[N] = <a>\nfor i in 2:N { <name>[N+1-i] = <w> * <name>[N+2-i] + <real> / 4 }",
         "<name>[1] = <a>\nfor i in 2:N { <name>[i] = Mean(<name>[1:i-1]) * <w> + <real> }",
         "<name>[1] = <a>\nfor i in 2:N { <name>[i] = Sin(<name>[Max(1, i - 1 - <dose>$)]) + <real> }",
         "<new1>[1] = <t>\nfor i in 2:N { <new1>[i] = <A> @ <new1>[i-1] * <w> + <real> / 4 }\n<name> = <new1>[:, <third>]",
         "<new1>[1] = <S>\nfor i in 2:N { <new1>[i] = Solve(<new1>[i-1] + Identity(3), Identity(3)) + <positive> * Identity(3) }\n"
         "<name> = <new1>[:, 1, 2]",
         "<name>[1] ~ Normal(0, 1)\nfor i in 2:N { <name>[i] ~ Normal(Sin(<name>[i-1]), Exp(Tanh(<name>[i-1]))) }",
         "for i in 1:N { <new1>[i, 1] = <real>; for l in 2:6 { <new1>[i, l] = Sin(<new1>[i, l-1]) * <w> + <real> / l } }\n"
         "for i in 1:N { <name>[i] = <new1>[i, 3 + <dose>$] + Mean(<new1>[i]) }",
         "for i in 1:N { <new1>[i, 1] ~ Normal(0, 1); for l in 2:K+1 { <new1>[i, l] ~ Normal(<unit> * <new1>[i, l-1], sd=<s>) } }\n"
         "<name> = <new1>[:, K + 1]",
         "<new1>[1] = <m>; for l in 2:5 { for i in 1:N { <new1>[l, i] = Tanh(<new1>[l-1, N+1-i]) + <new1>[l-1, i] * <w> } }\n<name> = <new1>[5]",
         "for i in 1:N { <new1>[i] = If(i == 1, <a>, <w> * Sin(<new1>[Max(i-1, 1)]) + <name>[Max(i-1, 1)] / 3); <name>[i] = Sin(<new1>[Max(i-1, 1)]) }",
         "<name>[1:N] ~ Normal(<linear>, sd=<s>)"), NULL},

    {"statement", RULE_TEXT,
     ANY(/* Likelihoods, row by row. */
         "<y>$ ~ Normal(<linear>, sd=<s>)", "<y>$ ~ Normal(<linear>, <!spread>)", "<y>$ ~ Normal(<linear>, <spread>)",
         "<y>$ ~ <real_law>", "<y>$ ~ <real_law>", "<time>$ ~ <positive_law>", "<hit>$ ~ <hit_law>", "<hit>$ ~ <hit_law>",
         "<count>$ ~ <count_law>", "<count>$ ~ <count_law>", "<share>$ ~ Beta(<positive>, <positive>)",
         "<y>$ ~ VonMises(<real>, <positive>)", "<label>$ ~ Categorical(<p>)", "<label>$ ~ OrderedLogistic(<eta>, <cuts>)",
         "for i in 1:N { <label>$ ~ Categorical(logit=Vector(0, <eta>, <real>)) }",
         "for i in 1:N { <label>$ ~ Categorical(<A>[<label>$]) }",
         "for i in 1:N { <counts1>$ ~ Multinomial(Sum(<counts1>$), <p>) }",
         "for i in 1:N { <Y>$ ~ MultiNormal(<B>[<g>$], <matrix_spread>) }",
         "for i in 1:N { for l in 1:3 { <Y1>[i, l] ~ Normal(<t1>[l] * <x1>$, sd=<s1>) } }"
         " || for l in 1:3 { <Y1>[:, l] ~ Normal(<t1>[l] * <x1>, sd=<s1>) }",
         "for i in 1:N { <new1> = <eta1>; <y1>$ ~ Normal(<new1>, var=1 + <new1>^2) } || <y1>$ ~ Normal(<eta1>, var=1 + (<eta1>)^2)",
         "<y1>[2:N] ~ Normal(<w1> * <y1>[1:N-1] + <eta1>, <spread1>)"
         " || for i in 2:N { <y1>[i] ~ Normal(<w1> * <y1>[i-1] + <eta1>, <spread1>) }",
         "for i in 3:N { <y1>$ ~ Normal(<cuts> @ <y1>[i-2:i-1], <spread>) }",
         "for i in 1:N { <y>$ ~ Normal(Sum(<v>[1:<g>$]), <spread>) }",

         "for i in 1:N { for l in 1:<dose>$ { <Y>[i, l] ~ Normal(<B>[<g>$, l], <spread>) } }",
         "for i in 1:N { <Y>$ ~ MultiNormal(<t> * <real>, <S> + <positive> * Identity(3)) }",
         "<Y1> ~ MultiStudentT(<s1>, <t1>, <S1>) || for i in 1:N { <Y1>[i] ~ MultiStudentT(<s1>, <t1>, <S1>) }",
         "<Y> ~ Normal(Columns(1, <x>, <x>) @ <L>, sd=<s>)",
         "for j in 1:J { for i in 1:N { if <g1>$ == j { <y1>$ ~ Normal(<v1>[j] + <eta1>, sd=<sv1>[j]) } } }"
         " || <y1>$ ~ Normal(<v1>[<g1>$] + <eta1>, sd=<sv1>[<g1>$])",
         "<y>$ ~ Normal(<linear>, sd=<sv>[<g>$])", "<y>$ ~ Normal(<linear>, var=<s> / (<dose>$ + 1))",
         "<time>$ ~ LogNormal(<linear>, sd=<s>)",

         /* Truncation and censoring. */
         "<count>$ ~ <count_law> in (0, 12)", "<time>$ ~ Normal(<real>, <spread>) in (-<positive>, 4 + <s>)",
         "<time1>$ ~ <real_law1> in (0, Inf) || loglik LogPdf(<time1>$, <real_law1>) - LogCcdf(0, <real_law1>)",
         "<time1>$ ~ <positive_law1> in (0, 5) || loglik LogPdf(<time1>$, <positive_law1>) - LogCdf(5, <positive_law1>)",
         "<y>$ ~ <real_law> in (-4, 3.5)",
         "for i in 1:N { if <flag1>$ == 1 { <time1>$ ~ <positive_law1> } else { loglik LogCcdf(<time1>$, <positive_law1>) } }"
         " || loglik If(<flag1>$ == 1, LogPdf(<time1>$, <positive_law1>), LogCcdf(<time1>$, <positive_law1>))",
         "loglik LogCdf(<y>$, <real_law>)", "loglik LogCdf(<count>$, <count_law>)",

         /* Missing data. */
         "<y_gaps>$ ~ <real_law>", "<y_gaps>$ ~ Normal(<linear>, sd=<s>)", "<time_gaps>$ ~ <positive_law>",
         "<hit_gaps>$ ~ <hit_law>", "<count_gaps>$ ~ Poisson(<positive>)",

         /* Discrete parameters, against the sums written out. */
         "for i in 1:N { <new1>$ ~ Categorical(<p1>); <y1>$ ~ Normal(<t1>[<new1>$] + <eta1>, <spread1>) }"
         " || for i in 1:N { loglik LogSumExp(Log(<p1>) + LogPdf(<y1>$, Normal(<t1> + <eta1>, <spread1>))) }",
         "for i in 1:N { <new1>$ ~ Bernoulli(<unit1>); <count1>$ ~ Poisson(<new1>$ * <positive1> + 0.5) }"
         " || loglik LogSumExp(Log(<unit1>) + LogPdf(<count1>$, Poisson(<positive1> + 0.5)),"
         " Log1p(-<unit1>) + LogPdf(<count1>$, Poisson(0.5)))",
         "<new1>[1] ~ Categorical(<p1>)\nfor i in 2:N { <new1>[i] ~ Categorical(<A1>[<new1>[i-1]]) }\n"
         "for i in 1:N { <y1>$ ~ Normal(<t1>[<new1>$], sd=<s1>) }"
         " || <new2>[1] = Log(<p1>) + LogPdf(<y1>[1], Normal(<t1>, sd=<s1>))\n"
         "for i in 2:N { for l in 1:3 { <new2>[i, l] = LogSumExp(<new2>[i-1] + Log(<A1>[:, l]))"
         " + LogPdf(<y1>$, Normal(<t1>[l], sd=<s1>)) } }\nloglik LogSumExp(<new2>[N])",
         "<new1> ~ DiscreteUniform(0, 3)\n<y1> ~ Normal(If(<dose1> < <new1>, <a1>, <a2>), sd=<s1>)"
         " || for l in 1:4 { <new2>[l] = Sum(LogPdf(<y1>, Normal(If(<dose1> < l - 1, <a1>, <a2>), sd=<s1>))) }\n"
         "loglik LogSumExp(<new2>) - Log(4)",
         "<new1>[1:J] ~ Bernoulli(<w>)\nfor i in 1:N { <y>$ ~ Normal(<a> * <new1>[<g>$], <spread>) }",
         "<new1> ~ Binomial(3, <w>); <new2> ~ Bernoulli(logit=<a> * <new1>)\n<y> ~ Normal(<new1> - <new2> * <a>, 4)",
         "<new1> ~ DiscreteUniform(0, N)\nfor i in 1:N { <count1>$ ~ Poisson(If(i <= <new1>, <s1>, <positive1>)) }"
         " || for l in 0:N { for i in 1:N { <new3>[l+1, i] = LogPdf(<count1>$, Poisson(If(i <= l, <s1>, <positive1>))) }\n"
         "<new2>[l+1] = Sum(<new3>[l+1, 1:N]) }\nloglik LogSumExp(<new2>) - Log(N + 1)",
         "for i in 1:N { <new1>$ ~ Bernoulli(<unit1>); <count1>$ ~ Binomial(12, <new1>$ * <w1>) }"
         " || loglik Log(<unit1> * Exp(LogPdf(<count1>$, Binomial(12, <w1>))) + (1 - <unit1>) * (<count1>$ == 0))",
         "<new1>[1:2] ~ Bernoulli(<w>)\nfor i in 3:N { <new1>[i] ~ Bernoulli(logit=<a> * <new1>[i-1] - <new1>[i-2]) }\n"
         "<y>[2:N] ~ Normal(<new1>[2:N] * <a> + <new1>[1:N-1], sd=<s>)\nreport <new1>",
         "<new1>[1] ~ Categorical(<p>)\nfor i in 2:N { <new1>[i] ~ Categorical(<A>[<new1>[Floor(i / 2)]]) }\n"
         "for i in 1:N { <label>$ ~ Categorical(<A>[<new1>$]) }",
         "<new1>[1:J] ~ Categorical(<p>)\nfor i in 1:N { <new2>$ ~ Categorical(<A>[<new1>[<g>$]]); <y>$ ~ Normal(<t>[<new2>$], 2) }",
         "for i in 1:N { <new1>$ ~ Poisson(<positive>) in (0, 3); <y_gaps>$ ~ Normal(<new1>$ * <a>, <spread>) }",
         "<new1> ~ Poisson(<s>)\n<y> ~ Normal(<new1> * <a>, 4)",

         /* Terms written out. */
         "loglik <x>$ * <real>", "loglik If(<sv>[J] > <k>, -Exp(<a1> * <x1>$), <real> * <x1>$)",
 "logprior <!real>", "logprior -Sum(<v>^2)", "(<!real>)^2 + <!positive>",
         "loglik <x>$ * Exp(<v>[<g>$] / 4) - <dose>$ * <real>",
         "for i in 1:N { <new1>$ ~ Bernoulli(<unit>); for l in 1:3 { loglik LogPdf(<Y>[i, l] > 0, Bernoulli(<new1>$ * Logistic(<t>[l] + <eta>))) } }",
         "for i in 1:N { for l in 1:K { loglik LogPdf(<X>[i, l], Cauchy(<b>[l] * <real>, <positive>)) } }",
         "loglik Log(<positive> + <dose>$)", "loglik -<s> * Softplus(<x>$ * <eta>)", "loglik <a> * Log1p(<unit> * <flag>$)",
         "if N > 5 { logprior <!real> } else { loglik <!real> }", "for j in 2:J { logprior -(<v1>[j] - <v1>[j-1])^2 }",
         "loglik Sum(<x1>$ * <real1>)^2 / (N + 1)^2 || loglik (<x1>$ @ (<real1> + 0 * <x1>$))^2 / (N + 1)^2", "loglik LogSumExp(Concat(<a>, <x> * <a>))"),
     NULL},
};
// NOLINTEND(bugprone-suspicious-missing-comma)
// clang-format on

const size_t rule_count = sizeof rules / sizeof *rules,
             data_rule_count = sizeof data_rules / sizeof *data_rules;
