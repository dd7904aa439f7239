// run: compile
#define TEXT(words) #words
#define PRAGMA(words) _Pragma(TEXT(words))
#define SAME(anything) anything

#if 'a' == 97 && '\n' == 10
SAME(PRAGMA(pack_matrix(row_major))) float2x3 first;
_Pragma("pack_matrix(column_major)") float2x3 second;
#endif

float4 main() : SV_Target { return first._m01 + second._m01; }
// check: OpMemberDecorate {{%\S+}} 0 ColMajor
// check: OpMemberDecorate {{%\S+}} 1 RowMajor
