package where

import (
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// maxDepth is how deep parentheses may nest.
const maxDepth = 100

const supported = "use =, !=, <, <=, >, >=, [NOT] IN, BETWEEN or IS [NOT] NULL on a column, and join such tests by AND"

// A test is one part of a condition, before its column is known.
type test struct {
	text   string     // as typed
	column []string   // from the top level down
	op     iceberg.Op // NotEq with several values is NOT IN
	values []literal
}

var (
	comparisons = map[string]iceberg.Op{
		"=": iceberg.Eq, "==": iceberg.Eq, "!=": iceberg.NotEq, "<>": iceberg.NotEq,
		"<": iceberg.Lt, "<=": iceberg.LtEq, ">": iceberg.Gt, ">=": iceberg.GtEq,
	}
	mirrored = map[iceberg.Op]iceberg.Op{
		iceberg.Eq: iceberg.Eq, iceberg.NotEq: iceberg.NotEq,
		iceberg.Lt: iceberg.Gt, iceberg.LtEq: iceberg.GtEq, iceberg.Gt: iceberg.Lt, iceberg.GtEq: iceberg.LtEq,
	}
	// reserved words name a column only in quotes.
	reserved = []string{"and", "or", "not", "in", "is", "null", "true", "false", "select"}
)

type parser struct {
	source  string
	tokens  []token // those not yet read; the last one stays
	readEnd int     // where the last token that was read ends
	tests   []test
}

func parse(source string) ([]test, error) {
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	p := &parser{source: source, tokens: tokens}
	if p.peek(0).kind == end {
		return nil, fault.Errorf("the condition is empty").WithRemedy("write one like \"region = 'eu' AND qty > 5\"")
	}
	if err := p.condition(0); err != nil {
		return nil, err
	}
	if p.peek(0).kind != end {
		return nil, p.unexpected("AND")
	}
	return p.tests, nil
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens, p.readEnd = p.tokens[1:], t.end
	}
	return t
}

// accept reads the given keywords or symbols, if they all come next.
func (p *parser) accept(texts ...string) bool {
	for i, text := range texts {
		if !p.peek(i).is(text) {
			return false
		}
	}
	for range texts {
		p.next()
	}
	return true
}

func (p *parser) condition(depth int) error {
	for {
		switch {
		case depth > maxDepth:
			return p.errorf("parentheses nest more than %d deep", maxDepth).WithRemedy("leave them out, since AND needs none")
		case p.accept("("):
			if err := p.condition(depth + 1); err != nil {
				return err
			}
			if !p.accept(")") {
				return p.unexpected("AND or a closing parenthesis")
			}
		default:
			start := p.peek(0).start
			tests, err := p.test()
			if err != nil {
				return err
			}
			for _, t := range tests {
				t.text = p.source[start:p.readEnd]
				p.tests = append(p.tests, t)
			}
		}
		if !p.accept("and") {
			return nil
		}
	}
}

// test returns two tests for BETWEEN, and otherwise one.
func (p *parser) test() ([]test, error) {
	if value, ok := p.literal(); ok {
		op, ok := p.comparison()
		if !ok {
			return nil, p.unexpected("a comparison with a column")
		}
		column, err := p.column()
		return []test{{column: column, op: mirrored[op], values: []literal{value}}}, err
	}
	if not := p.peek(0); p.accept("not") {
		column, err := p.column()
		if err != nil || !p.atEndOfTest() {
			return nil, errorAt(p.source, not, "NOT is not supported before a test").WithRemedy("write the opposite test, such as !=, NOT IN or IS NOT NULL")
		}
		return isBoolean(column, "false"), nil
	}
	column, err := p.column()
	if err != nil {
		return nil, err
	}
	return p.testOf(column)
}

// testOf reads what follows a column.
func (p *parser) testOf(column []string) ([]test, error) {
	t := test{column: column}
	var err error
	switch op, compares := p.comparison(); {
	case compares:
		t.op, t.values = op, make([]literal, 1)
		t.values[0], err = p.value()
	case p.accept("in"):
		t.op = iceberg.In
		t.values, err = p.list()
	case p.accept("not", "in"):
		t.op = iceberg.NotEq
		t.values, err = p.list()
	case p.accept("between"):
		return p.between(column)
	case p.accept("is", "null"):
		t.op = iceberg.IsNull
	case p.accept("is", "not", "null"):
		t.op = iceberg.NotNull
	case p.accept("is", "false"):
		return isBoolean(column, "false"), nil
	case p.accept("is", "true"), p.atEndOfTest():
		return isBoolean(column, "true"), nil
	default:
		err = p.unexpected("a comparison")
	}
	return []test{t}, err
}

func isBoolean(column []string, value string) []test {
	return []test{{column: column, op: iceberg.Eq, values: []literal{{booleanLiteral, value}}}}
}

func (p *parser) atEndOfTest() bool {
	t := p.peek(0)
	return t.kind == end || t.is("and") || t.is(")")
}

func (p *parser) comparison() (iceberg.Op, bool) {
	op, ok := comparisons[p.peek(0).text]
	return op, ok && p.peek(0).kind == symbol && p.accept(p.peek(0).text)
}

func (p *parser) between(column []string) ([]test, error) {
	low, err := p.value()
	if err != nil {
		return nil, err
	}
	if !p.accept("and") {
		return nil, p.unexpected("the AND of BETWEEN")
	}
	high, err := p.value()
	return []test{
		{column: column, op: iceberg.GtEq, values: []literal{low}},
		{column: column, op: iceberg.LtEq, values: []literal{high}},
	}, err
}

func (p *parser) list() ([]literal, error) {
	if !p.accept("(") {
		return nil, p.unexpected("a list in parentheses")
	}
	var values []literal
	for {
		v, err := p.value()
		if err != nil {
			return nil, err
		}
		values = append(values, v)
		if p.accept(")") || p.accept(",", ")") {
			return values, nil
		}
		if !p.accept(",") {
			return nil, p.unexpected("a comma or a closing parenthesis")
		}
	}
}

func (p *parser) column() ([]string, error) {
	if !p.atName() {
		return nil, p.unexpected("a column")
	}
	names := []string{p.next().text}
	for p.peek(0).is(".") && (p.peek(1).kind == word || p.peek(1).kind == quotedName) {
		p.next()
		names = append(names, p.next().text)
	}
	return names, nil
}

// atName reports whether a name comes next, and not a keyword or a function.
func (p *parser) atName() bool {
	t := p.peek(0)
	return t.kind == quotedName || t.kind == word && !slices.ContainsFunc(reserved, t.is) && !p.peek(1).is("(")
}

func (p *parser) value() (literal, error) {
	v, ok := p.literal()
	t := p.peek(0)
	switch {
	case ok:
		return v, nil
	case p.atName() && !isClock(t):
		return v, p.errorf("a column can be compared only with a value").
			WithRemedy("if this is text, write %s, and put the whole condition in double quotes", quoteText(t.text))
	}
	return v, p.unexpected("a value")
}

// literal reads a value, if one comes next.
func (p *parser) literal() (literal, bool) {
	t, second := p.peek(0), p.peek(1)
	kind, typed := typedLiterals[strings.ToLower(t.text)]
	switch {
	case t.kind == quotedText:
		return literal{textLiteral, p.next().text}, true
	case t.kind == number:
		return literal{numberLiteral, p.next().text}, true
	case (t.is("-") || t.is("+")) && second.kind == number:
		return literal{numberLiteral, p.next().text + p.next().text}, true
	case t.is("true"), t.is("false"):
		return literal{booleanLiteral, strings.ToLower(p.next().text)}, true
	case t.is("null"):
		return literal{nullLiteral, p.next().text}, true
	case t.kind == word && typed && second.kind == quotedText:
		p.next()
		return literal{kind, p.next().text}, true
	}
	return literal{}, false
}
