/* The grammar of models. It reads the tokens that layout.c has prepared, and only builds located nodes. */
%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {grammar_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {Span}
%define parse.error custom
%locations
%param {Parser *parser}

%code top {
#include "grammar/nodes.h"
}

%code {
#define YYLLOC_DEFAULT(span, rhs, count)                                          \
    ((span) = (count) ? (Span){YYRHSLOC(rhs, 1).start, YYRHSLOC(rhs, count).end} \
                      : (Span){YYRHSLOC(rhs, 0).end, YYRHSLOC(rhs, 0).end})
#define YYMALLOC(size) arena_alloc(parser->arena, size, 1)
#define YYFREE(memory) ((void)(memory))

#define BINARY(op, left, right) node_binary(parser, op, left, right)

static int yylex(YYSTYPE *value, Span *span, Parser *parser) {
    const Token *token = &parser->tokens.items[parser->next_token++];
    if (token->kind == TOKEN_NUMBER)
        value->TOKEN_NUMBER = token->number;
    else
        value->TOKEN_NAME = token->text;
    *span = token->span;
    return token->kind;
}

/* Syntax errors have their own report, so this is only called when the stack is full. */
static void yyerror(Span *span, Parser *parser, const char *message) {
    parser_fail_too_deep(parser, *span);
}
}

%token <double> NUMBER
%token <const char *> NAME STRING UNARY_FUNCTION FUNCTION DISTRIBUTION
%token DATA LEVELS PARAM ORDERED SIMPLEX REPORT FOR IN IF ELSE LOGLIK LOGPRIOR FN SUSPECT AND OR NOT
%token EQUAL NOT_EQUAL LESS_EQUAL GREATER_EQUAL
%token OPEN CALL_OPEN CLOSE INDEX_OPEN INDEX_CLOSE BLOCK_OPEN BLOCK_CLOSE END
%token SEMICOLON ARROW /* only between the scanner and the layout */

%type <StatementList> statements line data_items param_items
%type <AstStatement *> statement block conditional loop_header data_item data_name param_item param_name
%type <AstExpr *> expr conjunction negation comparison sum product unary power application postfix primary
%type <AstExpr *> name string distribution argument index bound
%type <ExprList> exprs names some_names strings arguments some_arguments indices
%type <AstOperator> comparator
%type <const char *> function

%%

model: statements { parser->first = $1.first; }

statements
    : line
    | statements END line { $$ = statements_join($1, $3); }

line
    : %empty            { $$ = (StatementList){0}; }
    | statement         { $$ = statements_of($1); }
    | DATA data_items   { $$ = $2; }
    | PARAM param_items { $$ = $2; }
    | REPORT exprs      { $$ = statement_reports(parser, $2.first); }

statement
    : expr                 { $$ = statement_valued(parser, AST_FORMULA, @$, $1); }
    | expr '=' expr        { $$ = statement_define(parser, @$, $1, $3); }
    | REPORT expr '=' expr { $$ = statement_define(parser, @$, $2, $4); $$->reported = true; }
    | LOGLIK expr          { $$ = statement_valued(parser, AST_LOGLIK, @$, $2); }
    | LOGPRIOR expr        { $$ = statement_valued(parser, AST_LOGPRIOR, @$, $2); }
    | FN NAME OPEN names CLOSE '=' expr
        { $$ = statement_named(parser, AST_FUNCTION, @$, $NAME, @NAME); $$->list = $names.first; $$->value = $expr; }
    | FOR loop_header block            { $$ = statement_nest(parser, $2, @$, $block, NULL); }
    | FOR OPEN loop_header CLOSE block { $$ = statement_nest(parser, $3, @$, $block, NULL); }
    | SUSPECT block { $$ = statement_nest(parser, statement_valued(parser, AST_SUSPECT, @$, NULL), @$, $block, NULL); }
    | conditional

loop_header: NAME IN expr ':' expr
    { $$ = statement_named(parser, AST_FOR, @$, $NAME, @NAME); $$->lower = $3; $$->upper = $5; }

conditional
    : IF expr block                  { $$ = statement_if(parser, @$, $expr, $3, NULL); }
    | IF expr block ELSE block       { $$ = statement_if(parser, @$, $expr, $3, $5); }
    | IF expr block ELSE conditional { $$ = statement_if(parser, @$, $expr, $3, $5); }

block: BLOCK_OPEN statements BLOCK_CLOSE { $$ = $2.first; }

data_items
    : data_item                { $$ = statements_of($1); }
    | data_items ',' data_item { $$ = statements_join($1, statements_of($3)); }

data_item
    : data_name
    | data_name LEVELS OPEN strings CLOSE { $$ = $1; $$->span = @$; $$->list = $strings.first; }

data_name
    : NAME            { $$ = statement_named(parser, AST_DATA, @$, $NAME, @NAME); }
    | NAME '=' STRING { $$ = statement_named(parser, AST_DATA, @$, $NAME, @NAME); $$->column = $STRING; }

param_items
    : param_item                 { $$ = statements_of($1); }
    | param_items ',' param_item { $$ = statement_add_param(parser, $1, $3); }

param_item
    : param_name
    | param_name ORDERED { $$ = $1; $$->span = @$; $$->constraint = AST_ORDERED; }
    | param_name SIMPLEX { $$ = $1; $$->span = @$; $$->constraint = AST_SIMPLEX; }
    | param_name IN OPEN expr ',' expr CLOSE
        { $$ = $1; $$->span = @$; $$->constraint = AST_INTERVAL; $$->lower = $4; $$->upper = $6; }

param_name
    : name                                { $$ = statement_param(parser, $1); }
    | name INDEX_OPEN indices INDEX_CLOSE { $$ = statement_param(parser, node_index(parser, @$, $1, $3.first)); }

expr
    : conjunction
    | expr OR conjunction { $$ = BINARY(AST_OR, $1, $3); }

conjunction
    : negation
    | conjunction AND negation { $$ = BINARY(AST_AND, $1, $3); }

negation
    : comparison
    | NOT negation { $$ = node_unary(parser, @$, AST_NOT, $2); }

comparison
    : sum
    | sum comparator sum { $$ = BINARY($2, $1, $3); }
    | sum comparator sum comparator sum
        { parser_fail(parser, @$, "join two comparisons with and, as in 0 < x and x < 1; to bound a parameter, "
                      "write param x in (0, 1)", "comparisons do not chain"); }

comparator
    : EQUAL         { $$ = AST_EQUAL; }
    | NOT_EQUAL     { $$ = AST_NOT_EQUAL; }
    | '<'           { $$ = AST_LESS; }
    | LESS_EQUAL    { $$ = AST_LESS_EQUAL; }
    | '>'           { $$ = AST_GREATER; }
    | GREATER_EQUAL { $$ = AST_GREATER_EQUAL; }

sum
    : product
    | sum '+' product { $$ = BINARY(AST_ADD, $1, $3); }
    | sum '-' product { $$ = BINARY(AST_SUBTRACT, $1, $3); }

product
    : unary
    | product '*' unary { $$ = BINARY(AST_MULTIPLY, $1, $3); }
    | product '/' unary { $$ = BINARY(AST_DIVIDE, $1, $3); }
    | product '@' unary { $$ = BINARY(AST_MATRIX_PRODUCT, $1, $3); }
    | product power     { $$ = BINARY(AST_JUXTAPOSE, $1, $2); }

unary
    : power
    | '-' unary { $$ = node_unary(parser, @$, AST_NEGATE, $2); }
    | '+' unary { $$ = $2; }

power
    : application
    | application '^' unary { $$ = BINARY(AST_POWER, $1, $3); }

application
    : postfix
    | UNARY_FUNCTION application { $$ = node_call(parser, @$, $1, $2); }
    | postfix '~' distribution   { $$ = node_tilde(parser, @$, $1, $3, NULL); }
    | postfix '~' distribution IN OPEN expr ',' expr CLOSE
        { $6->next = $8; $$ = node_tilde(parser, @$, $1, $3, $6); }

postfix
    : primary
    | postfix INDEX_OPEN indices INDEX_CLOSE { $$ = node_index(parser, @$, $1, $3.first); }

primary
    : NUMBER                             { $$ = node_new(parser, AST_NUMBER, @$); $$->number = $1; }
    | name
    | string
    | distribution
    | function CALL_OPEN arguments CLOSE { $$ = node_call(parser, @$, $1, $3.first); }
    | OPEN expr CLOSE                    { $$ = $2; $$->span = @$; $$->bracketed = true; }

function: UNARY_FUNCTION | FUNCTION
distribution: DISTRIBUTION CALL_OPEN arguments CLOSE { $$ = node_call(parser, @$, $1, $3.first); }
name: NAME { $$ = node_new(parser, AST_NAME, @$); $$->text = $1; }
string: STRING { $$ = node_new(parser, AST_STRING, @$); $$->text = $1; }

argument
    : expr
    | NAME '=' expr { $$ = $3; $$->keyword = $1; }

index
    : expr
    | bound ':' bound { $$ = node_range(parser, @1.start == @1.end ? (Span){@2.start, @$.end} : @$, $1, $3); }

bound
    : %empty { $$ = NULL; }
    | expr

arguments
    : %empty { $$ = (ExprList){0}; }
    | some_arguments

some_arguments
    : argument                    { $$ = exprs_of($1); }
    | some_arguments ',' argument { $$ = exprs_add($1, $3); }

names
    : %empty { $$ = (ExprList){0}; }
    | some_names

some_names
    : name                { $$ = exprs_of($1); }
    | some_names ',' name { $$ = exprs_add($1, $3); }

indices
    : index             { $$ = exprs_of($1); }
    | indices ',' index { $$ = exprs_add($1, $3); }

exprs
    : expr           { $$ = exprs_of($1); }
    | exprs ',' expr { $$ = exprs_add($1, $3); }

strings
    : string             { $$ = exprs_of($1); }
    | strings ',' string { $$ = exprs_add($1, $3); }

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser) {
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);
    Expected wanted = {0};
    for (int i = 0; i < count; i++) {
        wanted.value |= expected[i] == YYSYMBOL_NUMBER;
        wanted.name |= expected[i] == YYSYMBOL_NAME;
        wanted.string |= expected[i] == YYSYMBOL_STRING;
    }
    mistake_unexpected(parser, wanted);
}
