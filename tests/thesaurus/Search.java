import java.io.PrintStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.StopFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.boost.DelimitedBoostTokenFilter;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.en.EnglishPossessiveFilter;
import org.apache.lucene.analysis.en.PorterStemFilter;
import org.apache.lucene.analysis.miscellaneous.RemoveDuplicatesTokenFilter;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.analysis.synonym.SynonymGraphFilter;
import org.apache.lucene.analysis.synonym.SynonymMap;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

/**
 * BM25 in real Lucene, with the chains of the search guide.
 *
 * Arguments: english or standard; a file with a document on each line; one with a query on each
 * line; and any number of runs. A run is `plain`, or CHAIN=FILE with one of the chains below.
 * Prints each run's ranking for each query, as the documents' line numbers from 0.
 */
public class Search {
    static boolean english;

    static TokenStream folded(TokenStream tokens) {
        return new LowerCaseFilter(english ? new EnglishPossessiveFilter(tokens) : tokens);
    }

    static TokenStream stemmed(TokenStream tokens) {
        if (!english) return tokens;
        return new PorterStemFilter(new StopFilter(tokens, EnglishAnalyzer.ENGLISH_STOP_WORDS_SET));
    }

    static Analyzer plain() {
        return english ? new EnglishAnalyzer() : new StandardAnalyzer();
    }

    /** `solr` and `weighted` expand before the stemmer. The others do after it, as Elasticsearch does. */
    static Analyzer chain(String name, Path file) throws Exception {
        boolean before = name.equals("solr") || name.equals("weighted");
        Analyzer forRules = name.equals("weighted") ? new WhitespaceAnalyzer() : before ? new StandardAnalyzer() : plain();
        SolrSynonymParser parser = new SolrSynonymParser(true, true, forRules);
        parser.parse(new StringReader(Files.readString(file)));
        SynonymMap rules = parser.build();
        if (rules.fst == null) return plain();
        return new Analyzer() {
            @Override
            protected TokenStreamComponents createComponents(String field) {
                Tokenizer source = new StandardTokenizer();
                TokenStream tokens = before ? folded(source) : stemmed(folded(source));
                tokens = new SynonymGraphFilter(tokens, rules, true);
                if (before) tokens = stemmed(new DelimitedBoostTokenFilter(tokens, '|'));
                return new TokenStreamComponents(source, new RemoveDuplicatesTokenFilter(tokens));
            }
        };
    }

    static void add(BooleanQuery.Builder clauses, Analyzer analyzer, String text, float boost) {
        Query query = new QueryBuilder(analyzer).createBooleanQuery("text", text);
        if (query != null) clauses.add(new BoostQuery(query, boost), Occur.SHOULD);
    }

    public static void main(String[] arguments) throws Exception {
        english = arguments[0].equals("english");
        Analyzer plain = plain();
        ByteBuffersDirectory index = new ByteBuffersDirectory();
        try (IndexWriter writer = new IndexWriter(index, new IndexWriterConfig(plain))) {
            for (String line : Files.readAllLines(Path.of(arguments[1]))) {
                Document document = new Document();
                document.add(new TextField("text", line, Field.Store.NO));
                writer.addDocument(document);
            }
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(index));
        PrintStream out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        List<String> queries = Files.readAllLines(Path.of(arguments[2]));
        for (int run = 3; run < arguments.length; run++) {
            String[] parts = arguments[run].split("=", 2);
            boolean hasRules = parts.length > 1 && !parts[0].equals("added");
            Analyzer analyzer = hasRules ? chain(parts[0], Path.of(parts[1])) : plain;
            for (int number = 0; number < queries.size(); number++) {
                BooleanQuery.Builder clauses = new BooleanQuery.Builder();
                add(clauses, parts[0].equals("clause") ? plain : analyzer, queries.get(number), 1);
                if (parts[0].equals("clause")) add(clauses, analyzer, queries.get(number), 0.5f);
                // `added` has a line of words and boosts for each query, from relevance feedback.
                String[] added = parts[0].equals("added") ? Files.readAllLines(Path.of(parts[1])).get(number).split(" ") : new String[0];
                for (int at = 0; at + 1 < added.length; at += 2) {
                    add(clauses, plain, added[at], Float.parseFloat(added[at + 1]));
                }
                StringBuilder line = new StringBuilder();
                for (ScoreDoc hit : searcher.search(clauses.build(), 1000).scoreDocs) line.append(hit.doc).append(' ');
                out.println(line);
            }
        }
        out.flush();
    }
}
