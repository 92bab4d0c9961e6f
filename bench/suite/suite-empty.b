# The module that the suite's MCALL calls and its LOAD loads.
implement Empty;

Empty: module {
	nothing: fn();
};

nothing()
{
}
