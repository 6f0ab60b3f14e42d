package template

import (
	"reflect"
)

// call runs a function if the budget allows it and no argument that it needs is absent.
func (r *run) call(name string, f function, args []any) (any, error) {
	result, err := r.invoke(f, args)
	if err != nil {
		return nil, callError(name, err)
	}
	r.volatile = r.volatile || f.volatile
	if result != nil {
		return result, nil
	}
	for _, arg := range args {
		if r.gapOf(arg) != nil {
			return arg, nil // As when coalesce found nothing.
		}
	}
	return r.absentAt(gap{pos: r.pos}), nil
}

func (r *run) invoke(f function, args []any) (any, error) {
	in, err := r.bind(f, args)
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		switch f.access {
		case consumes, examines:
			err = r.inspect(arg, f.access == consumes, 0)
		case rearranges:
			err = r.budget.spend(surface(arg))
		case selects, classifies:
		}
		if err != nil {
			return nil, err
		}
	}
	if f.estimate != nil {
		if err := r.budget.spend(f.estimate(in)); err != nil {
			return nil, err
		}
	}
	result, err := callSafely(f.impl, in)
	if err != nil {
		return nil, err
	}
	if f.access == consumes {
		if err := r.inspect(result, false, 0); err != nil {
			return nil, err
		}
		r.taint.derive(args, result)
	}
	return result, nil
}

// bind fits args to the parameters of f.
func (r *run) bind(f function, args []any) (arguments, error) {
	t := f.impl.Type()
	in := make(arguments, 0, len(args)+1)
	if f.ofRun {
		in = append(in, reflect.ValueOf(r))
	}
	switch wanted := t.NumIn() - len(in); {
	case t.IsVariadic() && len(args) < wanted-1:
		return nil, problemf("got %d arguments, needs at least %d", len(args), wanted-1)
	case !t.IsVariadic() && len(args) != wanted:
		return nil, problemf("got %d arguments, needs %d", len(args), wanted)
	}
	for i, arg := range args {
		parameter := t.In(min(len(in), t.NumIn()-1))
		if t.IsVariadic() && len(in) >= t.NumIn()-1 {
			parameter = parameter.Elem()
		}
		if g := r.gapOf(arg); g != nil {
			switch {
			case f.access == classifies && parameter.Kind() == reflect.Interface:
				arg = nil
			case f.access != consumes && parameter.Kind() == reflect.Map:
				arg = map[string]any{}
			case f.access == consumes || parameter.Kind() != reflect.Interface:
				return nil, g
			}
		}
		value, ok := fit(arg, parameter)
		if !ok {
			return nil, problemf("argument %d is %s, not %s", i+1, describe(arg), describeType(parameter))
		}
		in = append(in, value)
	}
	return in, nil
}

func fit(arg any, parameter reflect.Type) (reflect.Value, bool) {
	value, zero := reflect.ValueOf(arg), reflect.Zero(parameter)
	switch {
	case arg == nil:
		return zero, parameter.Kind() == reflect.Interface || parameter.Kind() == reflect.Map || parameter.Kind() == reflect.Slice
	case value.Type().AssignableTo(parameter):
		return value, true
	case value.CanInt() && (zero.CanInt() || zero.CanUint() || zero.CanFloat()):
		return value.Convert(parameter), true
	}
	if f, ok := arg.(float64); ok {
		if whole, ok := wholeNumber(f).(int64); ok {
			return fit(whole, parameter)
		}
	}
	return zero, false
}

// callSafely recovers because many of Sprig's functions report bad arguments by panicking.
func callSafely(impl reflect.Value, in arguments) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = problem("cannot use these arguments")
			}
		}
	}()
	out := impl.Call(in)
	if len(out) == 0 {
		return nil, nil
	}
	if len(out) == 2 {
		err, _ = reflect.TypeAssert[error](out[1])
	}
	return out[0].Interface(), err
}
