#include "grammar/nodes.h"

#include <ctype.h>

AstExpr *node_new(Parser *parser, AstKind kind, Span span) {
    AstExpr *node = ARENA_NEW(parser->arena, AstExpr, 1);
    node->kind = kind;
    node->span = span;
    return node;
}

static void deepen(Parser *parser, uint8_t *depth, int at_least, Span span) {
    if (at_least > PARSE_MAX_DEPTH) parser_fail_too_deep(parser, span);
    if (at_least > *depth) *depth = at_least;
}

static AstExpr *adopt(Parser *parser, AstExpr *parent, AstExpr *children) {
    for (const AstExpr *child = children; child; child = child->next)
        deepen(parser, &parent->depth, child->depth + 1, parent->span);
    return children;
}

AstExpr *node_unary(Parser *parser, Span span, AstOperator op, AstExpr *operand) {
    AstExpr *node = node_new(parser, AST_OPERATOR, span);
    node->op = op;
    node->left = adopt(parser, node, operand);
    return node;
}

AstExpr *node_binary(Parser *parser, AstOperator op, AstExpr *left, AstExpr *right) {
    AstExpr *node = node_new(parser, AST_OPERATOR, (Span){left->span.start, right->span.end});
    bool extends_chain = left->kind == AST_OPERATOR && left->right && !left->bracketed;
    node->op = op;
    node->depth = left->depth;
    node->left = extends_chain ? left : adopt(parser, node, left);
    node->right = adopt(parser, node, right);
    return node;
}

AstExpr *node_call(Parser *parser, Span span, const char *name, AstExpr *arguments) {
    AstExpr *node = node_new(parser, AST_CALL, span);
    node->text = name;
    node->arguments = adopt(parser, node, arguments);
    return node;
}

AstExpr *node_index(Parser *parser, Span span, AstExpr *array, AstExpr *indices) {
    AstExpr *node = node_new(parser, AST_INDEX, span);
    node->left = adopt(parser, node, array);
    node->arguments = adopt(parser, node, indices);
    return node;
}

AstExpr *node_range(Parser *parser, Span span, AstExpr *first, AstExpr *last) {
    AstExpr *node = node_new(parser, AST_RANGE, span);
    node->left = adopt(parser, node, first);
    node->right = adopt(parser, node, last);
    return node;
}

/* The name under any indices, or null if the expression is of another form. */
static const AstExpr *variable_of(Parser *parser, const AstExpr *target) {
    while (target->kind == AST_INDEX) target = target->left;
    if (target->kind == AST_NAME) return target;
    const char *text = parser->source->text;
    Span word = {target->span.start, target->span.start};
    while (word.end < target->span.end && isalnum_l((unsigned char)text[word.end], text_locale())) word.end++;
    bool is_constant =
        target->kind == AST_NUMBER && isalpha_l((unsigned char)text[word.start], text_locale());
    bool looks_indexed = target->kind == AST_CALL && word.end < target->span.end && text[word.end] == '[';
    if (!target->bracketed && (is_constant || looks_indexed)) mistake_reserved(parser, word);
    return NULL;
}

AstExpr *node_tilde(Parser *parser, Span span, AstExpr *variable, AstExpr *distribution, AstExpr *bounds) {
    if (!variable_of(parser, variable))
        parser_fail(parser, variable->span,
                    "give it a name with a definition first, as in z = Log(y), then z ~ ..",
                    "only a name, or a name with indices, can stand left of ~");
    AstExpr *node = node_new(parser, AST_TILDE, span);
    node->left = adopt(parser, node, variable);
    node->right = adopt(parser, node, distribution);
    node->arguments = adopt(parser, node, bounds);
    return node;
}

ExprList exprs_of(AstExpr *only) {
    return (ExprList){only, only};
}

ExprList exprs_add(ExprList list, AstExpr *last) {
    list.last->next = last;
    return (ExprList){list.first, last};
}

AstStatement *statement_valued(Parser *parser, AstStatementKind kind, Span span, AstExpr *value) {
    AstStatement *statement = ARENA_NEW(parser->arena, AstStatement, 1);
    statement->kind = kind;
    statement->span = span;
    statement->value = value;
    return statement;
}

AstStatement *statement_named(Parser *parser, AstStatementKind kind, Span span, const char *name,
                              Span name_span) {
    AstStatement *statement = statement_valued(parser, kind, span, NULL);
    statement->name = name;
    statement->name_span = name_span;
    return statement;
}

AstStatement *statement_define(Parser *parser, Span span, AstExpr *target, AstExpr *value) {
    const AstExpr *variable = variable_of(parser, target);
    if (target->kind == AST_OPERATOR && target->op == AST_LESS)
        parser_fail(parser, target->span,
                    "a parameter takes its bounds from its prior, or from param s in (0, Inf)",
                    "there are no types to declare");
    if (!variable)
        parser_fail(
            parser, target->span,
            "solve for the name, as in p = Logistic(e); a function is defined with fn, and == compares",
            "only a name, or a name with indices, can stand left of =");
    AstStatement *statement = statement_named(parser, AST_DEFINE, span, variable->text, variable->span);
    statement->target = target;
    statement->value = value;
    return statement;
}

AstStatement *statement_param(Parser *parser, AstExpr *target) {
    const AstExpr *variable = target->kind == AST_INDEX ? target->left : target;
    AstStatement *statement =
        statement_named(parser, AST_PARAM, target->span, variable->text, variable->span);
    statement->target = target;
    return statement;
}

static AstStatement *enclose(Parser *parser, AstStatement *parent, AstStatement *block) {
    for (const AstStatement *child = block; child; child = child->next)
        deepen(parser, &parent->depth, child->depth + 1, parent->span);
    return block;
}

AstStatement *statement_nest(Parser *parser, AstStatement *head, Span span, AstStatement *body,
                             AstStatement *otherwise) {
    head->span = span;
    head->body = enclose(parser, head, body);
    head->otherwise = enclose(parser, head, otherwise);
    return head;
}

AstStatement *statement_if(Parser *parser, Span span, AstExpr *condition, AstStatement *body,
                           AstStatement *otherwise) {
    return statement_nest(parser, statement_valued(parser, AST_IF, span, condition), span, body, otherwise);
}

StatementList statement_reports(Parser *parser, const AstExpr *names) {
    StatementList list = {0};
    for (const AstExpr *name = names; name; name = name->next) {
        if (name->kind != AST_NAME)
            parser_fail(parser, name->span, "give it one, as in report total = a + b",
                        "what is reported needs a name");
        AstStatement *report = statement_named(parser, AST_REPORT, name->span, name->text, name->span);
        list = statements_join(list, statements_of(report));
    }
    return list;
}

StatementList statement_add_param(Parser *parser, StatementList list, AstStatement *param) {
    if (list.last->constraint == AST_UNCONSTRAINED && param->constraint != AST_UNCONSTRAINED)
        parser_fail(parser, param->span, "give each its own param statement",
                    "it is not clear whether this constraint is for %s too, or for %s alone", list.last->name,
                    param->name);
    return statements_join(list, statements_of(param));
}

StatementList statements_of(AstStatement *only) {
    return (StatementList){only, only};
}

StatementList statements_join(StatementList before, StatementList after) {
    if (!before.first) return after;
    if (!after.first) return before;
    before.last->next = after.first;
    return (StatementList){before.first, after.last};
}
