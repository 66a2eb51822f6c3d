/* Prints a tree as model text that shows how it was read: a chain of operators is one bracket, worked from
 * left to right, and every other operation has a bracket of its own. */
#include "grammar/parse.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *symbol;
    int level; /* operators of one level form a chain; 0 never does */
} operators[] = {
    [AST_ADD] = {" + ", 1},
    [AST_SUBTRACT] = {" - ", 1},
    [AST_MULTIPLY] = {" * ", 2},
    [AST_DIVIDE] = {" / ", 2},
    [AST_MATRIX_PRODUCT] = {" @ ", 2},
    [AST_JUXTAPOSE] = {" ", 2},
    [AST_POWER] = {"^", 0},
    [AST_EQUAL] = {" == ", 0},
    [AST_NOT_EQUAL] = {" != ", 0},
    [AST_LESS] = {" < ", 0},
    [AST_LESS_EQUAL] = {" <= ", 0},
    [AST_GREATER] = {" > ", 0},
    [AST_GREATER_EQUAL] = {" >= ", 0},
    [AST_AND] = {" and ", 3},
    [AST_OR] = {" or ", 4},
    [AST_NEGATE] = {"-", 0},
    [AST_NOT] = {"not ", 0},
};

static void print_expr(const AstExpr *expr, Text *out);

static void print_number(double number, Text *out) {
    if (isinf(number)) {
        text_add(out, "Inf");
        return;
    }
    size_t start = out->length;
    text_add(out, "%.15g", number);
    if (out->failed || strtod_l(out->chars + start, NULL, text_locale()) == number) return;
    out->length = start;
    text_add(out, "%.17g", number);
}

static void print_string(const char *text, Text *out) {
    text_add(out, "\"");
    for (; *text; text++) text_add(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    text_add(out, "\"");
}

static void print_list(const char *open, const AstExpr *first, const char *close, Text *out) {
    text_add(out, "%s", open);
    for (const AstExpr *item = first; item; item = item->next) {
        if (item->keyword) text_add(out, "%s=", item->keyword);
        print_expr(item, out);
        if (item->next) text_add(out, ", ");
    }
    text_add(out, "%s", close);
}

static bool extends_chain(const AstExpr *expr) {
    int level = operators[expr->op].level;
    return level && expr->left->kind == AST_OPERATOR && operators[expr->left->op].level == level;
}

static void print_chain(const AstExpr *last, Text *out) {
    size_t count = 1;
    for (const AstExpr *link = last; extends_chain(link); link = link->left) count++;
    const AstExpr **links = (const AstExpr **)calloc(count, sizeof *links);
    if (!links) {
        out->failed = true;
        return;
    }
    links[0] = last;
    for (size_t i = 1; i < count; i++) links[i] = links[i - 1]->left;
    print_expr(links[count - 1]->left, out);
    while (count--) {
        text_add(out, "%s", operators[links[count]->op].symbol);
        print_expr(links[count]->right, out);
    }
    free((void *)links);
}

static void print_operator(const AstExpr *expr, Text *out) {
    text_add(out, "(%s", expr->right ? "" : operators[expr->op].symbol);
    if (expr->right)
        print_chain(expr, out);
    else
        print_expr(expr->left, out);
    text_add(out, ")");
}

static void print_pair(const char *open, const AstExpr *left, const char *between, const AstExpr *right,
                       Text *out) {
    text_add(out, "%s", open);
    if (left) print_expr(left, out);
    text_add(out, "%s", between);
    if (right) print_expr(right, out);
}

static void print_expr(const AstExpr *expr, Text *out) {
    switch (expr->kind) {
    case AST_NUMBER: print_number(expr->number, out); break;
    case AST_STRING: print_string(expr->text, out); break;
    case AST_NAME: text_add(out, "%s", expr->text); break;
    case AST_OPERATOR: print_operator(expr, out); break;
    case AST_RANGE: print_pair("", expr->left, ":", expr->right, out); break;
    case AST_CALL:
        text_add(out, "%s", expr->text);
        print_list("(", expr->arguments, ")", out);
        break;
    case AST_INDEX:
        print_expr(expr->left, out);
        print_list("[", expr->arguments, "]", out);
        break;
    case AST_TILDE:
        print_pair("(", expr->left, " ~ ", expr->right, out);
        if (expr->arguments) print_list(" in (", expr->arguments, ")", out);
        text_add(out, ")");
        break;
    }
}

static void print_statements(const AstStatement *first, int indent, Text *out);

static void print_block(const char *open, const AstStatement *first, int indent, Text *out) {
    text_add(out, "%s\n", open);
    print_statements(first, indent + 2, out);
    text_add(out, "%*s}", indent, "");
}

static void print_data(const AstStatement *data, Text *out) {
    text_add(out, "data %s%s", data->name, data->column ? " = " : "");
    if (data->column) print_string(data->column, out);
    if (data->list) print_list(" levels (", data->list, ")", out);
}

static void print_param(const AstStatement *param, Text *out) {
    print_list("param ", param->target, "", out);
    switch (param->constraint) {
    case AST_UNCONSTRAINED: break;
    case AST_ORDERED: text_add(out, " ordered"); break;
    case AST_SIMPLEX: text_add(out, " simplex"); break;
    case AST_INTERVAL:
        print_pair(" in (", param->lower, ", ", param->upper, out);
        text_add(out, ")");
        break;
    }
}

static void print_statement(const AstStatement *statement, int indent, Text *out) {
    switch (statement->kind) {
    case AST_FORMULA: print_expr(statement->value, out); break;
    case AST_DATA: print_data(statement, out); break;
    case AST_PARAM: print_param(statement, out); break;
    case AST_DEFINE:
        print_pair(statement->reported ? "report " : "", statement->target, " = ", statement->value, out);
        break;
    case AST_REPORT: text_add(out, "report %s", statement->name); break;
    case AST_LOGLIK: print_list("loglik ", statement->value, "", out); break;
    case AST_LOGPRIOR: print_list("logprior ", statement->value, "", out); break;
    case AST_FOR:
        text_add(out, "for %s", statement->name);
        print_pair(" in ", statement->lower, ":", statement->upper, out);
        print_block(" {", statement->body, indent, out);
        break;
    case AST_IF:
        print_list("if ", statement->value, "", out);
        print_block(" {", statement->body, indent, out);
        if (statement->otherwise) print_block(" else {", statement->otherwise, indent, out);
        break;
    case AST_SUSPECT: print_block("suspect {", statement->body, indent, out); break;
    case AST_FUNCTION:
        text_add(out, "fn %s", statement->name);
        print_list("(", statement->list, ") = ", out);
        print_expr(statement->value, out);
        break;
    }
}

static void print_statements(const AstStatement *first, int indent, Text *out) {
    for (const AstStatement *statement = first; statement; statement = statement->next) {
        text_add(out, "%*s", indent, "");
        print_statement(statement, indent, out);
        text_add(out, "\n");
    }
}

void ast_print(const AstStatement *first, Text *out) {
    print_statements(first, 0, out);
}
