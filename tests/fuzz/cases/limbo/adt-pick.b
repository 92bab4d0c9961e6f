implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module
{
	init: fn(ctxt: ref Draw->Context, argv: list of string);
};
Expr: adt {
	label: string;
	pick {
	Number =>
		value: real;
	Name =>
		id: string;
	Sum or Product =>
		left, right: ref Expr;
	Negate =>
		operand: ref Expr;
	Hole =>
	}
	eval: fn(e: self ref Expr): real;
};
Expr.eval(e: self ref Expr): real
{
	pick v := e {
	Number =>
		return v.value;
	Name =>
		return real len v.id;
	Sum =>
		return v.left.eval() + v.right.eval();
	Product =>
		return v.left.eval() * v.right.eval();
	Negate =>
		return -v.operand.eval();
	}
	return 0.0;
}
kind(e: ref Expr): string
{
	s := e.label;
	pick v := e {
	Sum or Product =>
		s += " joins " + v.left.label + " and " + v.right.label;
	Number =>
		if(v.value < 0.0)
			break;
		s += " is a number";
	* =>
		s += " is something else, " + v.label;
	}
	return s;
}
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	two := ref Expr.Number("two", 2.5);
	name := ref Expr.Name("name", "four");
	sum := ref Expr.Sum("sum", two, name);
	all := array[6] of ref Expr;
	all[0] = two;
	all[1] = name;
	all[2] = sum;
	all[3] = ref Expr.Product("product", sum, sum);
	all[4] = ref Expr.Negate("negate", all[3]);
	all[5] = ref Expr.Hole("hole");
	for(i := 0; i < len all; i++)
		sys->print("tag %d value %.2f: %s\n", tagof all[i], all[i].eval(), kind(all[i]));
	sys->print("%d %d\n", tagof all[3] == tagof Expr.Product, tagof all[3] == tagof Expr.Sum);
	case tagof all[5] {
	tagof Expr.Number or tagof Expr.Name =>
		sys->print("leaf\n");
	tagof Expr.Hole =>
		sys->print("hole\n");
	}
	pick n := all[0] {
	Number =>
		n.value = -1.0;
	}
	sys->print("%.2f %s\n", sum.eval(), kind(two));
	twin := ref *name;
	twin.id = "sixsix";
	sys->print("%d %.2f %.2f\n", tagof twin, twin.eval(), name.eval());
}
