/* Calls five functions of another library. Taking an address gives the fourth a stub in .plt.got. */
void first(void), second(void), third(void), fourth(void), fifth(void);

void *caller(void)
{
	first();
	second();
	third();
	fourth();
	fifth();
	return fourth;
}
