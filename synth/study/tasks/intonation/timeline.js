export default { type: jsPsychSynthIntonation, parts: 2 };
