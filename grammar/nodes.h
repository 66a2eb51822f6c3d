/* Builders for the grammar's actions. They keep count of depth, and refuse what the grammar lets through only
 * so that it can be explained. */
#pragma once

#include "grammar/syntax.h"

AstExpr *node_new(Parser *parser, AstKind kind, Span span);
AstExpr *node_unary(Parser *parser, Span span, AstOperator op, AstExpr *operand);
AstExpr *node_binary(Parser *parser, AstOperator op, AstExpr *left, AstExpr *right);
AstExpr *node_call(Parser *parser, Span span, const char *name, AstExpr *arguments);
AstExpr *node_index(Parser *parser, Span span, AstExpr *array, AstExpr *indices);
AstExpr *node_range(Parser *parser, Span span, AstExpr *first, AstExpr *last);
AstExpr *node_tilde(Parser *parser, Span span, AstExpr *variable, AstExpr *distribution, AstExpr *bounds);

ExprList exprs_of(AstExpr *only);
ExprList exprs_add(ExprList list, AstExpr *last);

AstStatement *statement_valued(Parser *parser, AstStatementKind kind, Span span, AstExpr *value);
AstStatement *statement_named(Parser *parser, AstStatementKind kind, Span span, const char *name,
                              Span name_span);
AstStatement *statement_define(Parser *parser, Span span, AstExpr *target, AstExpr *value);
AstStatement *statement_param(Parser *parser, AstExpr *target);
AstStatement *statement_nest(Parser *parser, AstStatement *head, Span span, AstStatement *body,
                             AstStatement *otherwise);
AstStatement *statement_if(Parser *parser, Span span, AstExpr *condition, AstStatement *body,
                           AstStatement *otherwise);
StatementList statement_reports(Parser *parser, const AstExpr *names);
StatementList statement_add_param(Parser *parser, StatementList list, AstStatement *param);

StatementList statements_of(AstStatement *only);
StatementList statements_join(StatementList before, StatementList after);
